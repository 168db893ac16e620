"""Conversations in a form that belongs to no provider, and comparing them."""
