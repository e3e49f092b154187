"""Moving a site's existing accounts in from a spreadsheet, and out again."""
