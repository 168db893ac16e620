"""The requirements and the wording of the spec."""
