"""Erase a person from a workspace, from the history in its DVC cache, and from its remotes."""
