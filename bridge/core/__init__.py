"""The promises, kept once for every protocol on either side."""
