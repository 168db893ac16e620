"""What Anthropic's API and Bedrock share, since both serve Claude. This package is not an API itself."""
