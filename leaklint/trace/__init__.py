"""What the analysis found out about a program, as plain data: rows, columns, facts and edges."""
