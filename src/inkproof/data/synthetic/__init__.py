"""Draw invented signatures and documents."""
