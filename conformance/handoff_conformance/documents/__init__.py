"""Reading and writing files strictly, and saying what is wrong with them."""
