//! A crowd shared over a bad line, and packets that are damaged or forged. `FUZZ_ROUNDS` sets how many of those.

use std::collections::BTreeMap;

use glam::Vec3;
use rand::{RngExt, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, Harm, KindId, MemberId, Roster, Simulation, Threads};
use spawn_budget_core::projectiles::{Flight, Motion};
use spawn_budget_core::saves::Record;
use spawn_budget_core::wire::shots::{EmitterNotice, SentFlight, SentMotion, ShotNotice};
use spawn_budget_core::wire::things::{Difference, Presence, ThingNotice};
use spawn_budget_core::wire::{
    Body, CrowdMirror, CrowdView, Delivery, Interest, Receiver, Refusal, Sender, Subject, VERSION, decode, encode,
    read_packet, write_packet,
};

const TICK: f32 = 1.0 / 60.0;
const KIND: KindId = KindId(0);

/// 100 ms with jitter, which reorders, and one packet in twenty lost or doubled.
#[derive(Default)]
struct Line(Vec<(u32, Vec<u8>)>);

struct Game {
    random: Random,
    tick: u32,
    bytes_per_second: f32,
    host: Simulation,
    peer: Simulation,
    interest: Interest,
    view: CrowdView,
    mirror: CrowdMirror,
    sender: Sender,
    receiver: Receiver,
    down: Line,
    up: Line,
    is_peer_reading: bool,
    /// Of each tick.
    bytes: Vec<usize>,
    deliveries: Vec<Delivery>,
}

impl Line {
    fn send(&mut self, packet: Vec<u8>, tick: u32, random: &mut Random) {
        for _ in 0..[0, 2, 1][random.random_range(0..20).min(2)] {
            self.0.push((tick + random.random_range(4..=8), packet.clone()));
        }
    }

    fn arrivals(&mut self, tick: u32) -> Vec<Body> {
        self.0.extract_if(.., |(due, _)| *due <= tick).filter_map(|(_, it)| Some(read_packet(&it).ok()?.1)).collect()
    }
}

fn simulation(is_mirror: bool) -> Simulation {
    let mut all = Simulation::default();
    all.join(Roster::default());
    let mut crowd = all.crowd(KIND);
    crowd.rules().behavior = Behavior::Manual;
    crowd.rules().max_health = 10.0;
    crowd.set_mirror(is_mirror);
    crowd.keep_a_journal(!is_mirror);
    all
}

impl Game {
    fn new(seed: u64, bytes_per_second: f32) -> Self {
        Self {
            random: Random::seed_from_u64(seed),
            tick: 0,
            bytes_per_second,
            host: simulation(false),
            peer: simulation(true),
            interest: Interest { viewers: vec![Vec3::ZERO], distance: 40.0 },
            view: CrowdView::default(),
            mirror: CrowdMirror::default(),
            sender: Sender::new(7, 1, 1),
            receiver: Receiver::new(7, Subject::Crowd, 1),
            down: Line::default(),
            up: Line::default(),
            is_peer_reading: true,
            bytes: Vec::new(),
            deliveries: Vec::new(),
        }
    }

    fn anywhere(&mut self, reach: f32) -> Vec3 {
        Vec3::new(self.random.random_range(-reach..reach), 0.0, self.random.random_range(-reach..reach))
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.tick += 1;
            self.host.level.plan_tiles();
            self.host.level.cut_tiles();
            self.host.step(TICK, &[], &Threads::default());
            self.sender.advance(TICK.into(), self.bytes_per_second);
            for body in self.up.arrivals(self.tick) {
                if let Body::Wish(wish) = body {
                    self.sender.confirm(&wish);
                }
            }
            let mut crowd = self.host.crowd(KIND);
            self.view.note(&crowd.take_journal(), &self.interest);
            if self.tick.is_multiple_of(3) {
                self.view.write(&crowd, 10.0, &self.interest, &mut self.sender, &|_| None);
            }
            let packets = self.sender.flush();
            self.bytes.push(packets.iter().map(|(_, cost)| cost).sum());
            for (packet, _) in packets {
                self.down.send(packet, self.tick, &mut self.random);
            }
            if self.is_peer_reading {
                self.run_peer();
            }
        }
    }

    fn run_peer(&mut self) {
        for body in self.down.arrivals(self.tick) {
            if let Body::Update(update) = body
                && let Some(delivery) = self.receiver.accept(update)
            {
                self.mirror.read(&delivery, &mut self.peer.crowd(KIND), &|_| false);
                self.deliveries.push(delivery);
            }
        }
        self.mirror.show(&mut self.peer.crowd(KIND), TICK);
        self.peer.step_mirrors(TICK);
        if let Some(wish) = self.receiver.wish(TICK.into(), false, Vec::new) {
            self.up.send(wish, self.tick, &mut self.random);
        }
    }

    fn act(&mut self) {
        let (place, velocity, action) = (self.anywhere(50.0), self.anywhere(4.0), self.random.random_range(0..100));
        let ids: Vec<_> = self.host.crowd(KIND).ids().collect();
        let member = ids.get(self.random.random_range(0..ids.len().max(1))).copied().unwrap_or_default();
        let mut crowd = self.host.crowd(KIND);
        match action {
            0..35 => _ = crowd.add(place, None),
            35..45 => crowd.kill(member, true),
            45..50 => _ = crowd.remove(member),
            50..65 => _ = crowd.hurt(Harm { member, amount: 0.3, flashes: true }),
            65..70 => crowd.set_position(member, place),
            70..75 => crowd.set_color(member, [action as u8; 4]),
            75..78 => crowd.set_scale(member, 1.2),
            78..80 => crowd.set_health(member, 4.0),
            80 => self.interest.viewers = vec![place / 2.0],
            _ => crowd.set_velocity(member, velocity),
        }
    }

    fn stop_all(&mut self) {
        let mut crowd = self.host.crowd(KIND);
        for id in crowd.ids().collect::<Vec<_>>() {
            crowd.set_velocity(id, Vec3::ZERO);
        }
    }

    fn assert_agreement(&mut self, what: &str) {
        let (host, peer) = (self.host.crowd(KIND), self.peer.crowd(KIND));
        for id in host.ids().filter(|id| host.position(*id).is_some_and(|at| self.interest.holds(at))) {
            let gap = host.position(id).zip(peer.position(id)).map(|(one, other)| one.distance(other));
            assert!(gap.is_some_and(|gap| gap < 0.1), "{what}: {id:?} is {gap:?} off");
            assert_eq!((host.color(id), host.scale(id)), (peer.color(id), peer.scale(id)), "{what}");
            assert!(
                host.health(id).zip(peer.health(id)).is_some_and(|(one, other)| (one - other).abs() < 1e-3),
                "{what}"
            );
        }
        assert!(peer.ids().all(|id| host.has(id)) && peer.count() == peer.ids().count(), "{what}");
    }
}

#[test]
fn after_any_run_and_a_second_of_quiet_the_peer_agrees_and_has_heard_of_each_death_once() {
    for seed in 0..60 {
        let mut game = Game::new(seed, 32_000.0);
        let mut expected = Vec::new();
        for _ in 0..300 {
            let interest = game.interest.clone();
            for _ in 0..4 {
                game.act();
            }
            let deaths = std::mem::take(game.host.crowd(KIND).deaths());
            expected.extend(
                deaths.into_iter().filter(|(_, at)| game.interest.holds(*at) && interest.holds(*at)).map(|(id, _)| id),
            );
            game.run(1);
        }
        game.stop_all();
        game.run(90);
        game.assert_agreement(&format!("seed {seed}"));
        let mut heard = BTreeMap::<MemberId, usize>::new();
        for (id, _) in game.peer.crowd(KIND).deaths().iter() {
            *heard.entry(*id).or_default() += 1;
        }
        assert!(expected.len() > 20 && expected.iter().all(|id| heard.contains_key(id)), "seed {seed}");
        assert!(heard.values().all(|count| *count == 1), "seed {seed}");
    }
}

#[test]
fn no_second_is_over_the_budget_and_on_a_thin_line_nobody_starves() {
    for bytes_per_second in [4000.0, 32_000.0] {
        let mut game = Game::new(1, bytes_per_second);
        for _ in 0..bytes_per_second as usize / 8 {
            let (place, velocity) = (game.anywhere(28.0), game.anywhere(1.0));
            let mut crowd = game.host.crowd(KIND);
            let id = crowd.add(place, None).unwrap_or_default();
            crowd.set_velocity(id, velocity);
        }
        game.run(600);
        game.stop_all();
        game.run(900);
        let most = game.bytes.windows(60).map(|second| second.iter().sum::<usize>()).max().unwrap_or(0) as f32;
        assert!((0.8 * bytes_per_second..=bytes_per_second).contains(&most), "{most} of {bytes_per_second}");
        game.assert_agreement("in the end");
    }
}

#[test]
fn on_a_full_line_a_far_member_whose_start_was_lost_is_not_left_standing() {
    for seed in 0..4 {
        let mut game = Game::new(seed, 32_000.0);
        let add = |game: &mut Game, centre: Vec3| {
            let place = centre + game.anywhere(5.0);
            game.host.crowd(KIND).add(place, None).unwrap_or_default()
        };
        let near: Vec<_> = (0..450).map(|_| add(&mut game, Vec3::ZERO)).collect();
        let far: Vec<_> = (0..200).map(|_| add(&mut game, Vec3::X * 28.0)).collect();
        game.run(120);
        for turn in 0..30 {
            // A few at a time, so that their starts are in many packets.
            for &id in far.iter().skip(turn * 20).take(20) {
                game.host.crowd(KIND).set_velocity(id, Vec3::Z * 2.0);
            }
            for &id in &near {
                let velocity = game.anywhere(3.0);
                game.host.crowd(KIND).set_velocity(id, velocity);
            }
            game.run(12);
        }
        let (host, peer) = (game.host.crowd(KIND), game.peer.crowd(KIND));
        let gap_of = |id: &MemberId| Some(host.position(*id)?.distance(peer.position(*id)?));
        let largest = far.iter().map(|id| gap_of(id).unwrap_or(f32::INFINITY)).fold(0.0, f32::max);
        assert!(largest < 5.0, "seed {seed}: one is {largest} m off");
    }
}

#[test]
fn a_peer_that_stops_reading_is_sent_next_to_nothing_and_catches_up() {
    let play = |game: &mut Game, ticks| {
        for _ in 0..ticks {
            game.act();
            game.run(1);
        }
    };
    for seed in 0..40 {
        let mut game = Game::new(seed, 32_000.0);
        play(&mut game, 200);
        game.is_peer_reading = false;
        play(&mut game, 1200);
        assert!(game.bytes[400..].iter().sum::<usize>() < 20_000);
        game.is_peer_reading = true;
        game.stop_all();
        game.run(240);
        game.assert_agreement(&format!("seed {seed}"));
    }
}

#[test]
fn a_peer_that_misses_too_much_is_given_up() {
    let mut game = Game::new(2, 32_000.0);
    game.run(60);
    game.is_peer_reading = false;
    for _ in 0..300 {
        let mut crowd = game.host.crowd(KIND);
        for _ in 0..1000 {
            let id = crowd.add(game.interest.viewers[0], None).unwrap_or_default();
            crowd.kill(id, false);
        }
        game.run(1);
    }
    assert!(game.sender.is_overrun());
}

#[test]
fn another_version_is_told_from_damage() {
    let mut packet = write_packet(7, &Body::Farewell(1));
    assert_eq!(read_packet(&packet), Ok((7, Body::Farewell(1))));
    packet[0] += 1;
    assert_eq!(read_packet(&packet), Err(Refusal::Damaged));
    assert_eq!(read_packet(&with_checksum(packet)), Err(Refusal::OtherVersion(7, VERSION + 1)));
}

fn with_checksum(mut packet: Vec<u8>) -> Vec<u8> {
    packet.truncate(packet.len().saturating_sub(4));
    packet.extend(crc32fast::hash(&packet).to_le_bytes());
    packet
}

fn damaged(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..=bytes.len());
        let end = bytes.len().min(at + [0, 1, 1, 1, 4][random.random_range(0..5)]);
        let odd: [&[u8]; 6] =
            [&[], &[random.random()], &[random.random()], &[0], &[255, 255, 255, 255, 15], &[0, 0, 192, 127]];
        bytes.splice(at..end, odd[random.random_range(0..odd.len())].iter().copied());
    }
    bytes
}

/// Each is used as a peer would use it, and must come to finite numbers.
fn try_other_subjects(bytes: &[u8]) -> bool {
    let _ = decode::<Presence>(bytes);
    if let Some(EmitterNotice::Cue(cue)) = decode(bytes) {
        let muzzle = cue.muzzle_at(1.0, spawn_budget_core::Unit::Metres);
        assert!(muzzle.position.is_finite() && muzzle.forward.is_normalized() && muzzle.right.is_normalized());
    }
    if let Some(ThingNotice::Thing(_, difference)) = decode(bytes) {
        let record = difference.record().unwrap_or_default();
        assert!(
            record
                .extra
                .iter()
                .flat_map(|extra| &extra.freed)
                .all(|path| !path.starts_with('/') && !path.starts_with("../"))
        );
    }
    match decode(bytes) {
        Some(ShotNotice::Kind(_, motion)) => {
            Flight::new(Vec3::ZERO, Vec3::X, Vec3::X, 1.0).catch_up(0.2, &motion.get())
        }
        Some(ShotNotice::Fired(_, _, flight)) => assert!(flight.get().position().is_finite()),
        _ => return false,
    }
    true
}

#[test]
fn a_damaged_or_forged_packet_is_dropped_or_does_no_harm() {
    let rounds = std::env::var("FUZZ_ROUNDS").ok().and_then(|text| text.parse().ok()).unwrap_or(30_000);
    let mut game = Game::new(3, 32_000.0);
    let mut packets = Vec::new();
    for _ in 0..400 {
        game.act();
        game.run(1);
        packets.extend(game.down.0.last().into_iter().chain(game.up.0.last()).map(|(_, packet)| packet.clone()));
    }
    let mut record =
        Record { place: Some([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0]), ..Record::default() };
    record.extra_mut().freed = vec!["a/b".into(), "...".into()];
    let others = [
        encode(&ShotNotice::Kind(1, SentMotion::of(&Motion::default()))),
        encode(&ShotNotice::Fired(9, 1, SentFlight::of(&Flight::new(Vec3::ONE, Vec3::X, Vec3::X, 5.0)))),
        encode(&ThingNotice::Thing("Chest".into(), Difference::of(Some(&record)).into())),
        [1, 9, 9].into_iter().chain([7; 12]).chain([0, 1]).collect(),
    ];
    let (honest, mut random) = (std::mem::take(&mut game.deliveries), Random::seed_from_u64(1));
    let (mut accepted, mut others_accepted) = (0, 0);
    for round in 0..rounds {
        if round % 2000 == 0 {
            game = Game::new(round as u64, 32_000.0);
        }
        let packet = &packets[round % packets.len()];
        let bad = damaged(packet, &mut random);
        assert!(bad == *packet || read_packet(&bad).is_err());
        match read_packet(&with_checksum(bad)) {
            Ok((_, Body::Update(update))) => accepted += usize::from(game.receiver.accept(update).is_some()),
            Ok((_, Body::Wish(wish))) => game.sender.confirm(&wish),
            _ => {}
        }
        let Delivery { notices, loose, .. } = &honest[round % honest.len()];
        let notices = notices
            .iter()
            .map(|(it, late)| (if random.random() { damaged(it, &mut random) } else { it.clone() }, *late))
            .collect();
        let forged = Delivery { is_a_new_start: false, notices, loose: damaged(loose, &mut random) };
        let mut crowd = game.peer.crowd(KIND);
        game.mirror.read(&forged, &mut crowd, &|_| false);
        game.mirror.show(&mut crowd, TICK);
        assert!(crowd.count() == crowd.ids().count() && crowd.numbers() <= 10_000);
        assert!(crowd.ids().all(|id| crowd.position(id).is_some_and(Vec3::is_finite)));
        crowd.nearest(Vec3::ZERO, 50.0);
        game.peer.step_mirrors(TICK);
        others_accepted += usize::from(try_other_subjects(&damaged(&others[round % others.len()], &mut random)));
    }
    assert!(accepted > 0 && others_accepted > rounds / 100, "{accepted} and {others_accepted} of {rounds}");
}
