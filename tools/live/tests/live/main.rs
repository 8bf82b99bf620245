//! Each test starts a server of its own on a free port, and talks to it as the page does. The server keeps a
//! virtual clock, which moves on by a frame whenever a page asks for one.

mod guards;
mod operator;
mod page;
mod recordings;
mod scenes;
mod stored;

use flatmech_live::{Machine, Options, Scene, Server};

flatmech::mechanism! {
    mod cart {
        //! A cart on a rail.
        param mass = 2 kg;
        input push = 0 N;
        input lamp = 0.25;
        require push < 1 kN, "the push is too hard";
        body cart = cuboid { mass, size: [0.4, 0.2, 0.2] m };
        joint rail = prismatic(ground, cart);
        force rail = push;
        cycle { duration: 3 s, push: steps { 1 s => 37 N, 2 s => -12 N } };
        output place = rail.position;
        output speed = rail.speed;
        output pushed = push;
        output weighs = mass;
    }
}

const PLACE: usize = 0;
const SPEED: usize = 1;
const PUSHED: usize = 2;
const WEIGHS: usize = 3;

fn machine() -> Machine {
    Machine::generated::<cart::Model>()
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.virtual_clock = true;
    change(&mut options);
    options
}

fn scene(text: &str) -> Scene {
    Scene::parse("test.toml", &format!("format = 1\n{text}")).unwrap()
}

fn plain_server() -> Server {
    Server::start(machine(), Scene::default(), &options(|_| {})).unwrap()
}
