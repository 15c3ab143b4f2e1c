//! Cost per decision beside the alternatives. The same figures are printed as a table.

use harness::Server;
use plotters::prelude::{Color, Rectangle};
use plotters::style::text_anchor::HPos;

use super::{BLUE, Canvas, Drawn, GREY, WIDTH, label};
use crate::case::{Case, Host};
use crate::measure::Figures;
use crate::{cases, table};

const LEFT: i32 = 250;

const HEADLINE: [&str; 14] = [
    "RL.FIXED",
    "RL.SLIDING",
    "RL.TOKEN",
    "RL.LEAKY",
    "CL.THROTTLE",
    "RL.TOKEN, denied",
    "RL.TAKE named, 10000 rules",
    "Three limits in one rule",
    "RL.EACH of 32",
    "INCREX",
    "redis-cell",
    "Lua fixed window",
    "Lua sliding log",
    "Lua token bucket",
];

pub fn draw(canvas: &Canvas) -> Drawn {
    let rows = cases::all()
        .into_iter()
        .filter(|case| HEADLINE.contains(&case.name.as_str()));
    let bar = |(case, figures): (Case, Figures)| {
        let is_ours = case.host == Host::Plain && case.script.is_none() && case.name != "INCREX";
        (
            figures.times_incr(),
            case.name,
            if is_ours { BLUE } else { GREY },
        )
    };
    let mut bars: Vec<_> = table::time(rows)
        .into_iter()
        .map(bar)
        .chain([(1.0, "INCR".into(), GREY)])
        .collect();
    bars.sort_by(|a, b| a.0.total_cmp(&b.0));

    let version: String = Server::start().client().info("server", "redis_version");
    label(
        canvas,
        "Server CPU per decision, in multiples of INCR",
        24,
        HPos::Left,
        (20, 26),
    )?;
    let method =
        format!("Redis {version}, pipeline 64, 10,000 keys. Shorter is better. Blue is redis-rl.");
    label(canvas, &method, 17, HPos::Left, (20, 54))?;
    let scale = f64::from(WIDTH - LEFT - 70) / bars[bars.len() - 1].0;
    for ((times, name, colour), y) in bars.into_iter().zip((96..).step_by(32)) {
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
