"""The records on disk, which are the only truth, and the replica that keeps everything else in step."""
