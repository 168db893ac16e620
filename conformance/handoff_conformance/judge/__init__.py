"""Rules, each a pure function of a plan and a recording. Nothing here knows a wire format or does I/O."""
