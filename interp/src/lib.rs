//! Runs IR exactly and checks everything.
