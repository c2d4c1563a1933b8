//! What the tests of several tc crates share.
