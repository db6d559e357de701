"""From tracked objects to a record, and from that to feature ids. Private."""
