//! The pictures in `docs/`, each from a run on a real server.

mod burst;
mod cost;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

type Drawn = Result<(), Box<dyn std::error::Error>>;
type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const WIDTH: i32 = 860;
const BLUE: RGBColor = RGBColor(31, 102, 177);
const GREY: RGBColor = RGBColor(150, 156, 164);
const RED: RGBColor = RGBColor(200, 62, 50);
const PALE: RGBColor = RGBColor(225, 228, 232);

pub fn draw() -> Drawn {
    picture("cost", 570, cost::draw)?;
    picture("burst", 420, burst::draw)
}

fn picture(name: &str, height: u32, draw: fn(&Canvas) -> Drawn) -> Drawn {
    let path = harness::root().join(format!("docs/{name}.svg"));
    let canvas = SVGBackend::new(&path, (WIDTH as u32, height)).into_drawing_area();
    canvas.fill(&WHITE)?;
    draw(&canvas)?;
    Ok(canvas.present()?)
}

fn label(canvas: &Canvas, text: &str, size: u32, anchor: HPos, at: (i32, i32)) -> Drawn {
    let style = TextStyle::from(("sans-serif", size)).pos(Pos::new(anchor, VPos::Center));
    Ok(canvas.draw_text(text, &style, at)?)
}
