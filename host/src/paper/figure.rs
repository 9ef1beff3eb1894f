//! Plots as SVG, and their data as CSV.

use std::error::Error as AnyError;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Error, Result};

const PANEL: (u32, u32) = (440, 330);
const LEGEND: u32 = 20;
const FONT: &str = "sans-serif";
/// Colours that stay apart for colour-blind readers.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(70, 70, 70),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn AnyError>>;
type Series = (String, Vec<(f64, f64)>);

/// One of the paper's figures.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The stem of its files' names.
    pub name: &'static str,
    pub(super) panels: Vec<Panel>,
}

#[derive(Clone, Debug)]
pub(super) struct Panel {
    title: String,
    axes: [&'static str; 2],
    /// A matrix has a series for each row, with the column as `x`.
    series: Vec<Series>,
    is_matrix: bool,
}

impl Figure {
    /// The data, as `panel,series,x,y`. For a matrix those are its row, its column and the entry.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(["panel", "series", "x", "y"]).map_err(Error::new)?;
        for Panel { title, series, .. } in &self.panels {
            for (name, points) in series {
                let rows = points.iter().map(|&(x, y)| (title, name, x as f32, y as f32));
                rows.into_iter().try_for_each(|row| table.serialize(row)).map_err(Error::new)?;
            }
        }
        table.into_inner().map_err(Error::new)
    }

    /// The plot.
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(Error::new)?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let (rows, columns) = (self.panels.len().div_ceil(2), self.panels.len().min(2));
        let size = (PANEL.0 * columns as u32, PANEL.1 * rows as u32);
        let whole = SVGBackend::with_string(svg, size).into_drawing_area();
        whole.fill(&WHITE)?;
        for (panel, area) in self.panels.iter().zip(whole.split_evenly((rows, columns))) {
            if panel.is_matrix { panel.draw_matrix(&area) } else { panel.draw_lines(&area) }?;
        }
        Ok(whole.present()?)
    }
}

impl Panel {
    pub fn lines(title: &str, axes: [&'static str; 2], series: Vec<Series>) -> Self {
        Self { title: title.into(), axes, series, is_matrix: false }
    }

    pub fn matrix(title: &str, axes: [&'static str; 2], rows: Vec<Vec<f64>>) -> Self {
        let row =
            |(index, row): (usize, _)| (index.to_string(), (0..).map(f64::from).zip(row).collect());
        Self {
            is_matrix: true,
            ..Self::lines(title, axes, rows.into_iter().enumerate().map(row).collect())
        }
    }

    fn extent(&self, coordinate: fn(&(f64, f64)) -> f64) -> Range<f64> {
        let values = self.series.iter().flat_map(|(_, points)| points).map(coordinate);
        values.fold(f64::MAX..f64::MIN, |range, value| range.start.min(value)..range.end.max(value))
    }

    fn frame<'a, 'b>(&self, area: &'a Area<'b>) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
        let mut frame = ChartBuilder::on(area);
        frame
            .caption(&self.title, (FONT, 19))
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(52);
        frame
    }

    fn draw_lines(&self, area: &Area<'_>) -> Drawn {
        let (across, up) = (self.extent(|point| point.0), self.extent(|point| point.1));
        let (area, legend) = area.split_vertically(PANEL.1 - LEGEND);
        let mut chart =
            self.frame(&area).build_cartesian_2d(across, up.start.min(0.0)..1.05 * up.end)?;
        let plain = |value: &f64| format!("{}", *value as f32);
        (chart
            .configure_mesh()
            .x_labels(self.series[0].1.len().min(7))
            .y_labels(7)
            .max_light_lines(0))
        .bold_line_style(BLACK.mix(0.1))
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .label_style((FONT, 15))
        .x_desc(self.axes[0])
        .y_desc(self.axes[1])
        .draw()?;
        let label = TextStyle::from((FONT, 15)).pos(Pos::new(HPos::Left, VPos::Center));
        let width = (PANEL.0 as usize - 30) / self.series.len();
        for (index, ((name, points), colour)) in
            self.series.iter().zip(COLOURS.iter().cycle()).enumerate()
        {
            let (style, x) = (colour.stroke_width(2), (20 + index * width) as i32);
            chart.draw_series(LineSeries::new(points.clone(), style))?;
            if self.series.len() > 1 {
                legend.draw(&PathElement::new([(x, 4), (x + 16, 4)], style))?;
                legend.draw_text(name, &label, (x + 20, 4))?;
            }
        }
        Ok(())
    }

    fn draw_matrix(&self, area: &Area<'_>) -> Drawn {
        let (last, entries) = (self.series.len() as f64 - 1.0, self.extent(|point| point.1));
        let (side, largest) = (-0.5..last + 0.5, entries.end.max(-entries.start));
        let mut chart = self.frame(area).build_cartesian_2d(side.clone(), side)?;
        (chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(self.series.len() + 1)
            .y_labels(self.series.len() + 1))
        .x_label_formatter(&|column| format!("{column:.0}"))
        .y_label_formatter(&|height| format!("{:.0}", last - height))
        .label_style((FONT, 15))
        .x_desc(self.axes[0])
        .y_desc(self.axes[1])
        .draw()?;
        let centred = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Center, VPos::Center));
        for (row, (_, points)) in self.series.iter().enumerate() {
            for &(x, entry) in points {
                let (y, colour) = (last - row as f64, COLOURS[usize::from(entry < 0.0)]);
                let fill = colour.mix(0.7 * entry.abs() / largest).filled();
                let cells = chart.plotting_area();
                cells.draw(&Rectangle::new([(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)], fill))?;
                cells.draw(&Text::new(format!("{entry:.2}"), (x, y), &centred))?;
            }
        }
        Ok(())
    }
}
