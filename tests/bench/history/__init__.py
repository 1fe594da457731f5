"""The history, on a large tree."""
