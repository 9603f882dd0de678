"""The replay page and the playing page: their markup and scripts, and the data that they show."""
