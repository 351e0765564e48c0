//! Signing in to a server with OAuth: finding who vouches for it, the user's visit there, and the tokens.

mod authority;
mod sign_in;
mod tokens;
mod web;

pub use authority::Challenge;
pub use sign_in::sign_in;
pub use tokens::Tokens;
