//! ORB: corners with a direction and a binary description, after Rublee and others.

use gridloom::extend::for_caller;
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use super::corners::is_peak;
use crate::errors::{check_positive, invalid, shape_error};
use crate::filters::stencil::is_inside;
use crate::{
    Colour, Detectors, Geometry, Interpolation, LinearFilters, Pixel, Sampler, match_descriptors,
};

/// The radius of the patch that gives a corner its direction and its description.
const RADIUS: i32 = 15;
const WORDS: usize = 8;
const BITS: usize = u32::BITS as usize;

/// Finds corners that can be recognised in another view, even if that is turned, scaled or brighter.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_image::prelude::*;
///
/// let device = Device::cpu();
/// let blocks = Generator::seeded(1).uniform::<f32>(&device, [30, 30]);
/// let scene = blocks.resize([240, 240], Interpolation::Nearest).gaussian_filter([1.0, 1.0], Padding::Edge);
/// let (left, right) = (scene.slice(s![.., ..200]), scene.slice(s![.., 40..]));
///
/// let orb = Orb::new().levels(2);
/// let (from, to) = orb.detect(left)?.matches(&orb.detect(right)?, 0.8)?;
/// let (homography, _inliers) = Homography::ransac(from, to, 2.0)?;
/// assert_eq!(homography.apply([100.0, 100.0]).map(f64::round), [100.0, 60.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Orb {
    features: usize,
    levels: usize,
    scale: f64,
    contrast: f64,
}

impl Default for Orb {
    fn default() -> Self {
        Self::new()
    }
}

impl Orb {
    /// Up to 500 features, from 8 levels that are 1.2 apart, with a contrast of 0.08.
    pub fn new() -> Self {
        Self { features: 500, levels: 8, scale: 1.2, contrast: 0.08 }
    }

    /// The most features to find. Each level has a share, and keeps its strongest.
    pub fn features(self, features: usize) -> Self {
        Self { features, ..self }
    }

    /// At how many sizes to look at the picture, its own included.
    pub fn levels(self, levels: usize) -> Self {
        Self { levels, ..self }
    }

    /// How many times smaller each level is than the one before. It must be above 1.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// The [FAST](Detectors::fast) measure that a corner must pass, as a fraction of white.
    pub fn contrast(self, contrast: f64) -> Self {
        Self { contrast, ..self }
    }

    /// The features of one grey picture. It waits for the device.
    ///
    /// # Errors
    /// `Shape` unless it has two axes; `InvalidInput` if a setting is out of range; otherwise as
    /// [`Expr::to_vec`].
    #[track_caller]
    pub fn detect<T: Pixel>(&self, picture: impl Operand<T>) -> Result<Features> {
        for_caller(|| {
            let mut level = picture.into_expr().rescaled::<f32>().eval()?;
            let Ok(extents) = <[usize; 2]>::try_from(level.shape()) else {
                return Err(shape_error(format!(
                    "shape {:?} is not one grey picture",
                    level.shape()
                )));
            };
            check_positive(self.contrast, "the contrast")?;
            if !(self.scale > 1.0 && (1..=64).contains(&self.levels)) {
                return Err(invalid(format!("{self:?} needs a scale above 1, and 1 to 64 levels")));
            }
            let shrinkage = |level: usize| self.scale.powi(-(level as i32));
            let share_before = |level| (1.0 - shrinkage(level)) / (1.0 - shrinkage(self.levels));
            let quota_before =
                |level| (self.features as f64 * share_before(level)).round() as usize;

            let (mut parts, mut found) = (Vec::new(), 0);
            for number in 0..self.levels {
                let shape = extents.map(|len| (len as f64 * shrinkage(number)).round() as usize);
                level = level.resize(shape, Interpolation::Linear).eval()?;
                let part =
                    self.of_level(&level, extents, quota_before(number + 1).saturating_sub(found))?;
                found += part.len();
                parts.push(part);
            }
            Ok(Features {
                points: Expr::concatenate(0, parts.iter().map(Features::points)).eval()?,
                angles: Expr::concatenate(0, parts.iter().map(Features::angles)).eval()?,
                sizes: Expr::concatenate(0, parts.iter().map(Features::sizes)).eval()?,
                descriptors: Expr::concatenate(0, parts.iter().map(Features::descriptors))
                    .eval()?,
            })
        })
    }

    /// The `most` strongest corners of one level, in the coordinates of a picture of `extents`.
    fn of_level(&self, level: &Array<f32>, extents: [usize; 2], most: usize) -> Result<Features> {
        let (device, shape) = (level.device(), level.shape());
        let contrast = level.fast(9).eval()?;
        let is_corner = is_peak(&contrast, 1)? & contrast.gt(self.contrast as f32);
        let corners = (is_corner & is_inside(level, RADIUS as usize + 1)?).nonzero()?;
        let count = most.min(corners.len());
        let strengths = level.harris(1.0, 0.04, Padding::Edge).eval()?.take(&corners);
        let corners = corners.take(strengths.argsort_descending(0).slice(s![..count]));
        let width = shape[1].max(1) as u64;
        let points = Expr::stack(1, [&corners / width, &corners % width]).cast::<i32>().eval()?;

        let mut angles = Array::uninit(device, [count])?;
        orient(level, &points, &mut angles).launch(count)?;
        let smooth = level.gaussian_filter([2.0, 2.0], Padding::Edge);
        let sampler = Sampler::new(Interpolation::Linear, Padding::Edge);
        let pattern = Generator::seeded(0).normal::<f32>(device, [WORDS * BITS, 2, 2]);
        let mut descriptors = Array::uninit(device, [count, WORDS])?;
        describe(sampler, &smooth, &pattern, &points, &angles, &mut descriptors)
            .launch([count, WORDS])?;

        let stretch = [0, 1].map(|axis| extents[axis] as f32 / shape[axis] as f32);
        let points = (points.cast::<f32>() + 0.5) * Array::from_slice(device, &stretch)? - 0.5;
        let sizes = Expr::full(device, [count], (2 * RADIUS + 1) as f32 * stretch[1]);
        Ok(Features { points: points.eval()?, angles, sizes: sizes.eval()?, descriptors })
    }
}

/// The direction from each corner to the centre of brightness of its patch.
#[kernel]
fn orient(picture: &View<f32, 2>, points: &View<i32, 2>, angles: &mut [f32]) {
    let (y, x) = (points[[global_id(0), 0]], points[[global_id(0), 1]]);
    let (mut downwards, mut rightwards) = (0.0f32, 0.0);
    for down in -RADIUS..=RADIUS {
        for right in
            (-RADIUS..=RADIUS).filter(|right| down * down + right * right <= RADIUS * RADIUS)
        {
            let brightness = picture[[(y + down) as usize, (x + right) as usize]];
            downwards += down as f32 * brightness;
            rightwards += right as f32 * brightness;
        }
    }
    angles[global_id(0)] = downwards.atan2(rightwards);
}

/// Each bit says which of two places is darker. `pattern` has the places, in standard deviations,
/// and is turned to the corner's direction.
#[kernel]
fn describe(
    sampler: Sampler<f32>,
    picture: &View<f32, 2>,
    pattern: &View<f32, 3>,
    points: &View<i32, 2>,
    angles: &[f32],
    descriptors: &mut View<u32, 2>,
) {
    let (corner, word) = (global_id(0), global_id(1));
    let (y, x) = (points[[corner, 0]] as f32, points[[corner, 1]] as f32);
    let (sin, cos) = angles[corner].sin_cos();
    let brightness = |pair: usize, side: usize| -> f32 {
        let (across, along) = (pattern[[pair, side, 0]], pattern[[pair, side, 1]]);
        let scale = RADIUS as f32 / across.hypot(along).max(2.5);
        let at =
            [y + scale * (cos * across + sin * along), x + scale * (cos * along - sin * across)];
        sampler.sample(picture.shape(), at, |index| picture[index])
    };
    let mut bits = 0;
    for pair in (0..BITS).map(|bit| word * BITS + bit) {
        bits = bits << 1 | u32::from(brightness(pair, 0) < brightness(pair, 1));
    }
    descriptors[[corner, word]] = bits;
}

/// What [`Orb`] found. Each array has a row for each feature.
#[derive(Clone, Debug)]
pub struct Features {
    points: Array<f32>,
    angles: Array<f32>,
    sizes: Array<f32>,
    descriptors: Array<u32>,
}

impl Features {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.angles.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.angles.is_empty()
    }

    /// The row and the column of each.
    pub fn points(&self) -> &Array<f32> {
        &self.points
    }

    /// The direction of each, in radians from the right towards the bottom.
    pub fn angles(&self) -> &Array<f32> {
        &self.angles
    }

    /// The width of the patch that each describes, in pixels.
    pub fn sizes(&self) -> &Array<f32> {
        &self.sizes
    }

    /// The 256 bits that describe each, as 8 words. They cannot be compared with another library's.
    pub fn descriptors(&self) -> &Array<u32> {
        &self.descriptors
    }

    /// The points that [`match_descriptors`] pairs: these features', and the `other`'s.
    ///
    /// # Errors
    /// As [`match_descriptors`].
    #[track_caller]
    pub fn matches(&self, other: &Self, ratio: f64) -> Result<(Array<f32>, Array<f32>)> {
        let pairs = match_descriptors(&self.descriptors, &other.descriptors, ratio)?;
        eval((
            self.points.take_axis(0, pairs.slice(s![.., 0])),
            other.points.take_axis(0, pairs.slice(s![.., 1])),
        ))
    }
}
