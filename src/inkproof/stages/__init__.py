"""One module for each stage. It reads artifacts, calls the library and writes artifacts."""
