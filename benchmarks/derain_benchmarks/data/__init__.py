"""Data sets as they are downloaded, and the shards made from them."""
