"""The local host: starting from an image, and its proxy beside a direct connection."""
