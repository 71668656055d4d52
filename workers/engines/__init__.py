"""The exact searches, behind one interface."""
