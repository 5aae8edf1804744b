use gridloom::prelude::*;

#[derive(Clone, Copy, Element)]
struct Particle {
    mass: f32,
}

#[derive(Clone, Copy, Element)]
struct Cluster {
    mass: f32,
    core: Particle,
}

impl std::ops::Deref for Cluster {
    type Target = Particle;

    fn deref(&self) -> &Particle {
        &self.core
    }
}

#[device_fn]
impl Particle {
    fn weight(&self) -> f32 {
        self.mass * 10.0
    }
}

#[device_fn]
fn mass_of(particle: &Particle) -> f32 {
    particle.mass
}

#[device_fn]
fn receiver(cluster: Cluster) -> f32 {
    cluster.weight()
}

#[device_fn]
fn argument(cluster: Cluster) -> f32 {
    mass_of(&cluster)
}

#[device_fn]
fn binding(cluster: Cluster) -> f32 {
    let particle: &Particle = &cluster;
    particle.mass
}

#[device_fn]
fn array_item(cluster: Cluster) -> f32 {
    [&cluster.core, &cluster][1].mass
}

#[device_fn]
fn tuple_part(cluster: &Cluster) -> (&Particle, bool) {
    (cluster, true)
}

#[device_fn]
impl<'a> std::ops::Neg for &'a Cluster {
    type Output = &'a Cluster;

    fn neg(self) -> &'a Cluster {
        self
    }
}

#[device_fn]
fn operator_result(cluster: &Cluster) -> &Particle {
    -cluster
}

fn main() {}
