//! The frame-time chart, as SVG.

use serde_json::{Map, Value};

const COLORS: [&str; 3] = ["#e5534b", "#d9a03a", "#3fb56b"];
const LEFT: f64 = 56.0;
const TOP: f64 = 48.0;
const WIDTH: f64 = 680.0;
const HEIGHT: f64 = 220.0;

/// One line for each series of milliseconds per frame.
pub fn frame_times(series: &Map<String, Value>) -> String {
    let numbers =
        |values: &Value| -> Vec<f64> { values.as_array().into_iter().flatten().filter_map(Value::as_f64).collect() };
    let series: Vec<_> = series.iter().map(|(name, values)| (name, numbers(values))).collect();
    let worst = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let step = (series.iter().map(|(_, values)| worst(values)).fold(1.0, f64::max) / 50.0).ceil() * 10.0;
    let frames = series.iter().map(|(_, values)| values.len()).max().unwrap_or(0).max(2);
    let y_of = |milliseconds: f64| TOP + HEIGHT * (1.0 - milliseconds / (step * 5.0));
    let label = |x: f64, y: f64, anchor: &str, color: &str, text: &str| {
        format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\" fill=\"{color}\">{text}</text>\n")
    };

    let mut svg = String::from(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"310\" font-family=\"sans-serif\" font-size=\"13\" stroke=\"none\">\n\
         <rect width=\"760\" height=\"310\" fill=\"#14181f\"/>\n",
    );
    svg += &label(LEFT, 26.0, "start", "#edf2f7", "1,000 enemies wanted at once: milliseconds per frame");
    svg += &label(LEFT + WIDTH, TOP + HEIGHT + 24.0, "end", "#9eabbd", &format!("{frames} frames"));
    for milliseconds in (0..=5).map(|line| f64::from(line) * step) {
        svg += &format!("<path d=\"M{LEFT} {:.1}h{WIDTH}\" stroke=\"#2c333f\"/>\n", y_of(milliseconds));
        svg += &label(LEFT - 8.0, y_of(milliseconds) + 4.0, "end", "#9eabbd", &milliseconds.to_string());
    }
    for (index, ((name, values), color)) in series.iter().zip(COLORS).enumerate() {
        let point = |(frame, value): (usize, &f64)| {
            format!("{:.1},{:.1}", LEFT + WIDTH * frame as f64 / (frames - 1) as f64, y_of(*value))
        };
        let points: Vec<_> = values.iter().enumerate().map(point).collect();
        svg += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"2\"/>\n",
            points.join(" ")
        );
        svg += &label(
            LEFT + WIDTH - 8.0,
            TOP + 20.0 + 20.0 * index as f64,
            "end",
            color,
            &format!("{name}: worst {:.1} ms", worst(values)),
        );
    }
    svg + "</svg>\n"
}
