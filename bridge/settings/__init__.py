"""What users and the shipped files can set: adapters, profiles and translation tables."""
