"""What users and the shipped files can set: adapters and profiles."""
