"""One module for each table of the report, and the parts that they share."""
