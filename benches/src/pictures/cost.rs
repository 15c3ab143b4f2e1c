//! Cost per decision beside the alternatives.

use harness::Server;
use plotters::prelude::{Color, Rectangle};
use plotters::style::text_anchor::HPos;

use super::{BLUE, Canvas, Drawn, GREY, WIDTH, label};
use crate::cases::{self, Host};
use crate::measure::measure;

const LEFT: i32 = 190;

pub fn draw(canvas: &Canvas) -> Drawn {
    let ours = cases::algorithms().into_iter().map(|case| (case, BLUE));
    let peers = cases::peers()
        .into_iter()
        .filter(|case| case.host != Host::Floor);
    let mut bars: Vec<_> = ours
        .chain(peers.map(|case| (case, GREY)))
        .filter_map(|(case, colour)| Some((measure(&case)?.times_incr(), case.name, colour)))
        .chain([(1.0, "INCR".into(), GREY)])
        .collect();
    bars.sort_by(|a, b| a.0.total_cmp(&b.0));

    let version: String = Server::start().client().info("server", "redis_version");
    label(
        canvas,
        "Server CPU per admitted call, in multiples of INCR",
        24,
        HPos::Left,
        (20, 26),
    )?;
    let method =
        format!("Redis {version}, pipeline 64, 10,000 keys. Shorter is better. Blue is redis-rl.");
    label(canvas, &method, 17, HPos::Left, (20, 54))?;
    let scale = f64::from(WIDTH - LEFT - 70) / bars[bars.len() - 1].0;
    for ((times, name, colour), y) in bars.into_iter().zip((96..).step_by(34)) {
        let right = LEFT + (times * scale) as i32;
        canvas.draw(&Rectangle::new(
            [(LEFT, y - 12), (right, y + 12)],
            colour.filled(),
        ))?;
        label(canvas, &name, 18, HPos::Right, (LEFT - 10, y))?;
        label(
            canvas,
            &format!("{times:.1}"),
            18,
            HPos::Left,
            (right + 8, y),
        )?;
    }
    Ok(())
}
