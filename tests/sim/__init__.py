"""A seeded simulator of a GPU site and its operator, and an auditor of gpuacct's invoices. Start with run.py."""
