"""The server of `ire2f serve`, and its page."""
