"""The commands around the bridge. `run` imports none of them."""
