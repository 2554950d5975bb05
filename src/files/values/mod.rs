//! How a column spells its values, and what type they have.

mod known;
mod number;
mod reading;
mod stamp;
mod survey;
mod unknown;

pub use number::{DecimalMark, Digits};
pub use reading::{Clues, Plan, Reading};
pub use stamp::DateFormat;
pub use survey::Survey;

use number::Number;
use stamp::{Order, Stamp};

/// Whether the text could be a number or a date, in any spelling.
pub fn is_number_or_date(text: &str) -> bool {
    DecimalMark::BOTH.into_iter().any(|mark| Number::parse(text, mark).is_some())
        || Order::BOTH.into_iter().any(|order| Stamp::parse(text, order).is_some())
}

/// A value made fit for one line of a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown = text.chars().take(LONGEST).map(|c| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    });
    shown.chain(text.chars().nth(LONGEST).map(|_| "...".to_owned())).collect()
}
