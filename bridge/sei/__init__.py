"""SEI 1, the Sashité Engine Interface, on either side."""
