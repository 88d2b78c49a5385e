"""The ScanNet25k protocol: errors, clustering, matching and reports."""
