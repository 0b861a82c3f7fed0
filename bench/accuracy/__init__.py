"""The detector against its accuracy targets."""
