"""What is made from lists of solutions, whichever engine found them."""
