"""Files, folders and database tables: what one program stores, another starts from."""
