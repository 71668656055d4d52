"""What the release ad5e86b gave its users, and the tests that they still get it."""
