"""From the database to a fit, an agreement or a report."""
