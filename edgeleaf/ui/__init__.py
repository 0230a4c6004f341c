"""The web pages of `edgeleaf ui`."""
