"""What several agents use on pictures: backgrounds and blobs. Private."""
