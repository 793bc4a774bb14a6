// Generated from the service's OpenAPI document.
interface components {
    schemas: {
        AircraftStatus: {
            kind: string | null;
            id: string | null;
            type: string | null;
            label: string | null;
            time: number;
            latitude: number;
            longitude: number;
            altitude: number;
            position: [
                number,
                number,
                number
            ];
            heading: number;
            pitch: number;
            roll: number;
            speed: number;
            view: "orbit" | "chase" | "cockpit";
            waitingForTerrain: boolean;
            nearEdge: boolean;
            color: string | null;
            seat: string | null;
            steers: boolean;
            autopilot: components["schemas"]["AutopilotStatus"] | null;
            odometer: number;
            energy: number;
            contacts: number;
            riders: {
                [key: string]: string;
            };
            model: string;
            airspeed: number;
            altitudeAGL: number | null;
            verticalSpeed: number;
            power: number;
            engine: boolean;
            rpm: number;
            rotorAngle: number;
            engines: {
                [key: string]: components["schemas"]["EngineStatus"];
            };
            gearDown: boolean;
            flaps: boolean;
            stalled: boolean;
            grounded: boolean;
            crashed: boolean;
            impact: string | null;
            phase: "flying" | "rolling" | "landed" | "crashed";
            scale: number;
            weapons: components["schemas"]["WeaponsStatus"] | null;
            turningBack: boolean;
        };
        AirfieldStatus: {
            latitude: number;
            longitude: number;
            heading: number;
            altitude: number;
            length: number;
            aircraft: {
                [key: string]: string;
            };
        };
        AutopilotStatus: {
            state: "following" | "arrived" | "blocked";
            remaining: number;
            problem: string | null;
        };
        Behaviour: {
            kind: "board" | "alight" | "walk" | "idle";
            vehicle: string | null;
            seat: string | null;
            latitude: number | null;
            longitude: number | null;
        };
        BoatStatus: {
            kind: string | null;
            id: string | null;
            type: string | null;
            label: string | null;
            time: number;
            latitude: number;
            longitude: number;
            altitude: number;
            position: [
                number,
                number,
                number
            ];
            heading: number;
            pitch: number;
            roll: number;
            speed: number;
            view: "orbit" | "chase" | "cockpit";
            waitingForTerrain: boolean;
            nearEdge: boolean;
            color: string | null;
            seat: string | null;
            steers: boolean;
            autopilot: components["schemas"]["AutopilotStatus"] | null;
            odometer: number;
            energy: number;
            contacts: number;
            riders: {
                [key: string]: string;
            };
            headway: number;
            onRoute: boolean;
            anchored: boolean;
            grounded: boolean;
        };
        CarStatus: {
            kind: string | null;
            id: string | null;
            type: string | null;
            label: string | null;
            time: number;
            latitude: number;
            longitude: number;
            altitude: number;
            position: [
                number,
                number,
                number
            ];
            heading: number;
            pitch: number;
            roll: number;
            speed: number;
            view: "orbit" | "chase" | "cockpit";
            waitingForTerrain: boolean;
            nearEdge: boolean;
            color: string | null;
            seat: string | null;
            steers: boolean;
            autopilot: components["schemas"]["AutopilotStatus"] | null;
            odometer: number;
            energy: number;
            contacts: number;
            riders: {
                [key: string]: string;
            };
            grounded: boolean;
            parked: boolean;
            blocked: boolean;
            rightHandDrive: boolean;
            street: string | null;
            speedLimit: number | null;
            speedLimitInferred: boolean;
            redLightsRun: number;
            ranRedLightAt: number | null;
        };
        Conditions: {
            water: components["schemas"]["Water"];
            wind: [
                number,
                number
            ];
        };
        EngineStatus: {
            rpm: number;
            rotorAngle: number;
            running: boolean;
            failed: boolean;
            thrust: number;
        };
        Envelope: {
            format: string;
            version: number;
            place: components["schemas"]["_SavedPlace"];
            checksum: string;
            contents: {
                [key: string]: unknown;
            };
        };
        GridSlot: {
            latitude: number;
            longitude: number;
            heading: number;
            altitude: number;
        };
        LidarScan: {
            time: number;
            distances: number[][];
        };
        LidarSettings: {
            beams: number;
            range: number;
            height: number;
            elevations: number[];
        };
        LightCar: {
            latitude: number;
            longitude: number;
            heading: number;
            id: string;
            type: string;
            color: string;
            altitude: number;
            pitch: number;
            roll: number;
            speed: number;
        };
        Member: {
            player: string;
            name: string;
            color: string;
            isMaker: boolean;
            away: boolean;
        };
        Nearby: {
            id: string;
            label: string;
        };
        Obstruction: {
            latitude: number;
            longitude: number;
            altitude: number;
            distance: number;
            what: string;
        };
        PedestrianStatus: {
            latitude: number;
            longitude: number;
            heading: number;
            id: string;
            color: string;
            altitude: number;
            speed: number;
            state: "walking" | "waiting" | "crossing";
        };
        PlayerStatus: {
            player: string;
            name: string;
            color: string;
            isMaker: boolean;
            away: boolean;
            kind: string | null;
            type: string | null;
            vehicle: string | null;
            latitude: number;
            longitude: number;
            altitude: number;
        };
        Point: {
            latitude: number;
            longitude: number;
        };
        RaceCourse: {
            mode: "drive" | "fly" | "boat";
            vehicle: string;
            distance: number;
            gates: components["schemas"]["RaceGate"][];
            grid: components["schemas"]["GridSlot"][];
            line: [
                number,
                number,
                number
            ][];
            waypoints: components["schemas"]["Waypoint"][];
        };
        RaceGate: {
            latitude: number;
            longitude: number;
            heading: number;
            altitude: number;
            width: number;
            height: number;
            along: number;
        };
        RaceGhost: {
            player: string;
            name: string;
            vehicle: string;
            autopilot: boolean;
            penalty: number;
            time: number;
            splits: number[];
            runs: number;
            poses: [
                number,
                number,
                number,
                number,
                number,
                number,
                number
            ][];
        };
        RaceResult: {
            player: string;
            name: string;
            vehicle: string;
            autopilot: boolean;
            penalty: number;
            time: number;
            splits: number[];
            runs: number;
        };
        RaceStanding: {
            player: string;
            name: string;
            vehicle: string;
            autopilot: boolean;
            penalty: number;
            place: number;
            state: "waiting" | "countdown" | "racing" | "finished" | "retired";
            gates: number;
            split: number | null;
            startsAt: number | null;
            beganAt: number | null;
            problem: string | null;
        };
        RaceStatus: {
            course: number;
            finishes: number;
            best: number | null;
            entered: number;
            waiting: number;
            order: components["schemas"]["RaceStanding"][];
            own: components["schemas"]["RaceStanding"] | null;
            mayStart: boolean;
            mayChange: boolean;
        };
        RouteFeature: {
            type: "Feature";
            geometry: components["schemas"]["RouteLine"];
            properties: components["schemas"]["RouteProperties"];
        };
        RouteLine: {
            type: "LineString";
            coordinates: [
                number,
                number,
                number
            ][];
        };
        RouteProperties: {
            distance: number;
            duration: number;
            ascent: number;
            descent: number;
            wayIds: number[];
            steps: components["schemas"]["RouteStep"][];
            legs: number[];
        };
        RouteStep: {
            instruction: string;
            name: string;
            distance: number;
            duration: number;
            latitude: number;
            longitude: number;
            turn: "depart" | "straight" | "slight left" | "left" | "sharp left" | "slight right" | "right" | "sharp right" | "uturn" | "roundabout" | "ferry" | "waypoint" | "arrive";
            exit: number | null;
        };
        SightPoint: {
            latitude: number;
            longitude: number;
            altitude: number;
        };
        SignalStatus: {
            latitude: number;
            longitude: number;
            heading: number;
            state: "green" | "amber" | "red";
            inferred: boolean;
        };
        StampInfo: {
            latitude: number;
            longitude: number;
            heading: number;
            type: string;
            scale: number;
            color: string | null;
            id: string;
            altitude: number;
            pitch: number;
            roll: number;
            flyable: boolean;
            isOwn: boolean | null;
        };
        Status: {
            kind: string | null;
            id: string | null;
            type: string | null;
            label: string | null;
            time: number;
            latitude: number;
            longitude: number;
            altitude: number;
            position: [
                number,
                number,
                number
            ];
            heading: number;
            pitch: number;
            roll: number;
            speed: number;
            view: "orbit" | "chase" | "cockpit";
            waitingForTerrain: boolean;
            nearEdge: boolean;
            color: string | null;
            seat: string | null;
            steers: boolean;
            autopilot: components["schemas"]["AutopilotStatus"] | null;
            odometer: number;
            energy: number;
            contacts: number;
        };
        TrafficSettings: {
            density: number;
            radius: number;
            limit: number;
            pedestrians: number | null;
            ferries: boolean;
            trains: boolean;
            seed: number;
        };
        WalkerStatus: {
            kind: string | null;
            id: string | null;
            type: string | null;
            label: string | null;
            time: number;
            latitude: number;
            longitude: number;
            altitude: number;
            position: [
                number,
                number,
                number
            ];
            heading: number;
            pitch: number;
            roll: number;
            speed: number;
            view: "orbit" | "chase" | "cockpit";
            waitingForTerrain: boolean;
            nearEdge: boolean;
            color: string | null;
            seat: string | null;
            steers: boolean;
            autopilot: components["schemas"]["AutopilotStatus"] | null;
            odometer: number;
            energy: number;
            contacts: number;
            grounded: boolean;
            vehicle: string | null;
            nearby: components["schemas"]["Nearby"] | null;
            behaviour: components["schemas"]["Behaviour"];
            problem: string | null;
        };
        Water: {
            waves: components["schemas"]["Wave"][];
            current: [
                number,
                number
            ];
        };
        Wave: {
            amplitude: number;
            wavelength: number;
            direction: number;
            speed: number;
        };
        Waypoint: {
            latitude: number;
            longitude: number;
            altitude: number | null;
            altitudeAGL: number | null;
            speed: number | null;
        };
        WeaponsStatus: {
            rounds: number;
            missiles: number;
            score: number;
        };
        _Probe: {
            latitude: number;
            longitude: number;
            ground: number | null;
        };
        _SavedPlace: {
            name: string;
            bounds: [
                number,
                number,
                number,
                number
            ];
            probe: components["schemas"]["_Probe"];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
