"""What Anthropic's API and Bedrock share, since both serve Claude. This is no API of its own."""
