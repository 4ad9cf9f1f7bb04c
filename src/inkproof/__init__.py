"""Writer-independent verification of scanned handwritten signatures."""
