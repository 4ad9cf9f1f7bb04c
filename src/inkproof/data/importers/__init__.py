"""Read users' folders, archives and manifests, and work out each image's writer and label."""
