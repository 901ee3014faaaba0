"""Tables of text, as spreadsheets and programs save them."""
