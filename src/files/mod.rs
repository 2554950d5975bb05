//! Reading users' files and writing exports.
