//! Which requests of one bursty trace each algorithm admits.

use harness::{Clock, Server};
use plotters::prelude::{Circle, Color, Cross, PathElement};
use plotters::style::text_anchor::HPos;

use super::{BLUE, Canvas, Drawn, GREY, PALE, RED, WIDTH, label};

const LEFT: i32 = 190;
const SECONDS: i64 = 15;
const LIMITS: [&str; 4] = ["FIXED 6 3s", "SLIDING 6 3s", "TOKEN 6 6/3s", "LEAKY 6 6/3s"];

/// One request, a burst across the first window's end, a pause, and then twice the limit's pace.
fn trace() -> impl Iterator<Item = i64> {
    [0].into_iter()
        .chain((2300..4000).step_by(140))
        .chain((7500..12_000).step_by(250))
}

fn x(millis: i64) -> i32 {
    LEFT + (millis * i64::from(WIDTH - LEFT - 30) / (1000 * SECONDS)) as i32
}

pub fn draw(canvas: &Canvas) -> Drawn {
    label(
        canvas,
        "One trace under four limits of 6 requests in 3 seconds",
        24,
        HPos::Left,
        (20, 26),
    )?;
    let key = "Blue dots are admitted and red crosses denied. A line leads to the time at which a queued request acts.";
    label(canvas, key, 17, HPos::Left, (20, 54))?;
    for second in 0..=SECONDS {
        let x = x(1000 * second);
        canvas.draw(&PathElement::new([(x, 84), (x, 380)], PALE))?;
        label(canvas, &format!("{second}s"), 16, HPos::Center, (x, 396))?;
    }
    let (_server, mut client, clock) = Server::on_stopped_clock();
    for (limit, y) in LIMITS.into_iter().zip((115..).step_by(65)) {
        label(
            canvas,
            &format!("RL.{limit}"),
            18,
            HPos::Right,
            (LEFT - 20, y),
        )?;
        for millis in trace() {
            clock.set(Clock::START_MS + millis);
            let reply = client.integers(&format!("RL.TAKE '{limit}' '{limit}'"));
            let arrival = (x(millis), y);
            if reply[0] == 0 {
                canvas.draw(&Cross::new(arrival, 3, RED.stroke_width(2)))?;
                continue;
            }
            if limit.starts_with("LEAKY") {
                let action = (x(millis + reply[3]), y + 45);
                canvas.draw(&PathElement::new([arrival, action], GREY))?;
                canvas.draw(&Circle::new(action, 3, BLUE))?;
            }
            canvas.draw(&Circle::new(arrival, 3, BLUE.filled()))?;
        }
    }
    Ok(())
}
