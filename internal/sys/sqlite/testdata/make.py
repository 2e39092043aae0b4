"""Writes rows.db and rows.db-wal with SQLite itself. Run it in this directory.

The pages are small, so that few rows make deep trees and overflow chains. The files are copied while the
database is open: the log has commits that the database lacks, and then a transaction that is not committed.
"""
import shutil
import sqlite3
import tempfile

with tempfile.TemporaryDirectory() as scratch:
    db = sqlite3.connect(scratch + "/rows.db", isolation_level=None)
    db.executescript("""
        pragma page_size = 512; pragma journal_mode = wal; pragma cache_size = 1;
        create table `item` (`owner` text, "size" decimal(9, 2), [body] text, plain text, constraint c check (size < 1e18));
        create index by_owner on `item` (`owner`, size);
        create index partial on item (plain) where size > 5;
    """)

    def add(n):
        size = [0, 1, -n, n << 8, n << 20, n << 40][n % 6]
        body = f"{n}é" * (n if n % 40 == 0 else 1)
        db.execute("insert into item (rowid, owner, size, body, plain) values (?, ?, ?, ?, ?)",
                   (n, f"owner {n % 7} " + "x" * 40, size, body, f"plain {n % 7}"))

    for n in range(1, 401):
        add(n)
    db.execute("pragma wal_checkpoint(truncate)")
    add(401)
    db.execute("delete from item where rowid = 8")
    db.execute("update item set body = 'changed' where rowid = 15")
    db.execute("begin")
    db.execute("update item set body = 'uncommitted' where rowid < 120")
    for name in ["rows.db", "rows.db-wal"]:
        shutil.copy(f"{scratch}/{name}", name)
