//! Tests of the test tools: a generator or a comparison that finds nothing would go unnoticed.

mod case;
mod random;
mod reduce;
